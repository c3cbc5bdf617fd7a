import pytest
import torch

from lexdiar.asr.kernels.compilation import start_threads


@pytest.fixture(autouse=True)
def use_two_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    start_threads()
    yield
    torch.set_num_threads(thread_count)
    start_threads()
