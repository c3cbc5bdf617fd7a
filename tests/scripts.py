"""The (speaker, text) lines of each episode of the test show."""

from examples.synthesise import SCRIPT

EPISODES = {
    "bees": SCRIPT,
    "apples": [
        ("Tom", "Hello again, and welcome back. This week we are standing in an old orchard."),
        ("Nora", "Some of these trees were planted by my grandfather, more than sixty years ago."),
        ("Tom", "They still carry a lot of fruit. How do you keep them so healthy?"),
        ("Nora", "We cut them back every winter. Light and air must reach the middle of the tree."),
        ("Tom", "I always worry that I will take off too much wood at once."),
        (
            "Nora",
            "Take a little each year. My name is Nora, and you can write to me with questions.",
        ),
    ],
    "ponds": [
        ("Alice", "A small pond is the best thing that you can add to any garden."),
        ("Nora", "How deep does it have to be, and where should people dig it?"),
        ("Alice", "Half a meter is enough. Choose a sunny place, well away from falling leaves."),
        ("Nora", "And how long does it take before the first frogs move in?"),
        ("Alice", "They often arrive within a month. You should never bring them from elsewhere."),
        ("Nora", "Thank you very much. I will go and find my spade this afternoon."),
    ],
}


def list_script_speakers(title):
    return [speaker for speaker, _ in EPISODES[title]]


def format_script(title):
    return "".join(f"{speaker}: {text}\n" for speaker, text in EPISODES[title])


def list_turn_speakers(show, title):
    """Return the speaker of each turn in the episode's text export."""
    return [line.split(" (")[0] for line in show.text(title, "txt").splitlines() if line]
