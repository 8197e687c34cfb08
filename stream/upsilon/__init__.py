"""Upsilon: ratings, forecasts and fair matches from a stream of results."""
