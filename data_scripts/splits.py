"""What models are trained on, and what is held out to choose their designs. Neither includes a test image or person."""

from srlib import datasets

FACES = "pubfig83-aligned"


def validation_photos():
    return datasets.files("t91")[::9] + datasets.files("bsds200")[::20]


def training_photos():
    held_out = validation_photos()
    return [path for path in datasets.files("t91") + datasets.files("bsds200") if path not in held_out]


def validation_people():
    """Training people whom no cascade sees. Fusion learns from the first 24 photographs of each."""
    return datasets.people(FACES, "train")[::7]


def training_people():
    return [person for person in datasets.people(FACES, "train") if person not in validation_people()]
