"""Says whether an answer is right. Both the key's maker and the judge go by this."""
