"""Learning with lags, beside Tigramite's PCMCI+ and bnlearn on shifted columns."""
