"""Odds, seeding and design of tournaments."""
