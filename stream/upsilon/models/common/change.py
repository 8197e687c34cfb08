"""One change to one rating, and the causes that can have a part in it."""

import numpy as np

# Entries of the `books` array; a change's `why` has the bit of each policy that altered it.
CAUSES = ("model", "fixed", "leaver", "provisional", "floor")
BY_MODEL, BY_FIXED, BY_LEAVER, BY_PROVISIONAL, BY_FLOOR = range(len(CAUSES))

# change: all that the rating moved. policy: the part of it that the model did not make. previous: the position of
# the player's change before this one, or 0.
CHANGE = np.dtype([("before", "<i8"), ("change", "<i8"), ("policy", "<i8"), ("previous", "<i8"), ("why", "u1")])
