"""Texts to the vectors of a pretrained sentence encoder."""
