"""Studies of a history of matches, with no servers: ratings, backtests, tuning, fits and simulations."""
