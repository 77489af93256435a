"""Words and what they mean: tokens, the phrasebook, kinds of place, WordNet, the encoder and the topics of texts."""
