"""A worker that takes any small queue for a great backlog, so that faults meet its assistant and rows in arrears."""

import sys
from importlib import import_module

COMMAND = (sys.executable, "-P", __file__)
# In order of import, since modules copy each other's constants.
_LOWERED = {
    "pipeline.staging": {"MAX_SEATS": 1000},
    "store.arrears": {"_FEWEST_PLAYERS": 0, "_ROUND": 3, "_LOGGED": 6, "_ROWS_AT_ONCE": 300},
    "pipeline.writer": {"_STEPS_BEFORE_ARREARS": -1},
    "pipeline.intake": {"_FAR_BEHIND": 0, "_FEW_EVENTS": 200},
}

if __name__ == "__main__":
    for module, constants in _LOWERED.items():
        own = vars(import_module(f"upsilon.{module}"))
        assert constants.keys() <= own.keys()
        own.update(constants)
    import_module("upsilon.cli").main(["worker"])
