"""Where each number is kept. Strengths are in logits."""

from upsilon.models.common.compiled import inline

# The filters. The blend follows them where a number is kept for each forecast.
PUBLISHED, MAIN, SLOW, FAST, BLEND = range(5)
FILTERS = 4
KINDS = 8

# A player's state: each filter's mean, each one's variance, and then the rest.
VARIANCE = FILTERS
FORM, FORM_VARIANCE, COVARIANCE, ACTIVITY, TENURE, FIELD, OFFSET = range(2 * FILTERS, 2 * FILTERS + 7)
STATE_SIZE = OFFSET + KINDS

# Columns of team_work. The first are the blend's features, and begin with one for each filter.
IN_FORM, HOME, SIZE, PRACTISED, EXPERIENCED, AGED, ACTIVE, RESTED, OPPOSED = range(FILTERS, FILTERS + 9)
FEATURES = OPPOSED + 1
PLAYERS, LEVEL = FEATURES, FEATURES + 1  # the sum of the shares played, and the main filter's mean skill
# Each of these has a column for every filter and for the blend. SPREAD is the variance of STRENGTH.
STRENGTH, SPREAD, ODDS, GRADIENT, CURVATURE, TEAM_COLUMNS = (LEVEL + 1 + i * (BLEND + 1) for i in range(6))

# Entries of work. First, by filter: the variance of the gap between two teams, and how far it flattens the odds.
GAP_VARIANCE, FLATTEN = 0, FILTERS
TEAM_SCALE, SLOT, KIND_SHARE, STAKES = range(2 * FILTERS, 2 * FILTERS + 4)
BLEND_WORK = STAKES + 1
WORK_SIZE = BLEND_WORK + 3 * FEATURES

# Entries of shared. The worth of playing at home, and of a team's size, are each followed by their variance.
HOME_WORTH, SIZE_WORTH = 0, 2
MARGINS = 4
KIND_CODE, KIND_COUNT, KIND_STAKES, KIND_PRECISION, WEIGHTS = range(MARGINS + 8, MARGINS + 8 + 5 * KINDS, KINDS)
PENDING = WEIGHTS + FEATURES  # the gradient of the WAITING matches, which the weights have yet to follow
BLENDED, WAITING = PENDING + FEATURES, PENDING + FEATURES + 1
WEIGHT_COVARIANCE = WAITING + 1  # the lower triangle, row by row
SHARED_SIZE = WEIGHT_COVARIANCE + FEATURES * (FEATURES + 1) // 2


# Importing a function from this file is also what makes an edit to it recompile the kernel.
@inline
def clip(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))
