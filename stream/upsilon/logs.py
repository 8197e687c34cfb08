"""Logging for the long-running roles."""

import logging


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("upsilon").setLevel(logging.INFO)
    # These log each retry as an error. What lasts is logged by us, once and in our words.
    for noisy in ("aiokafka", "faust", "mode", "upsilon.pipeline.app"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
