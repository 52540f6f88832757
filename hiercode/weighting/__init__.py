"""Label-dependent term weighting (Alfaro and Allende): arrays in, arrays out."""
