"""Histories and forecasts, beside pandas with scikit-learn, lifelines and pyAgrum."""
