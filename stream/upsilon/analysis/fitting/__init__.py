"""Bradley–Terry strengths by maximum likelihood, and consensus rankings."""
