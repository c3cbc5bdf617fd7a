"""The entry point of the `lexdiar` command."""

import gc
import sys

GC_THRESHOLD_OBJECTS = 200_000  # at Python's default, collections add 0.5 s to importing torch


def main() -> None:
    gc.disable()  # imported modules are no garbage, and scanning them slows a quick command
    try:
        from lexdiar import cli
    except KeyboardInterrupt:  # click handles it from here on
        sys.exit("Aborted!")
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD_OBJECTS)
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()
