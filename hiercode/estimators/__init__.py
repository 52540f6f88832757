"""The scikit-learn interface. `hiercode` exports what is public."""
