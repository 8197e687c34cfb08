"""Leagues whose true strengths are known, rated by the production kernels."""
