"""What all models share: the protocol, the loop that drives them, and their common mathematics."""
