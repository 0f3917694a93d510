"""Networks from records with holes: tables by EM, and structure by Leu and Bui's Ex-SEM.

`pipeline.py` has the stages in order, `exsem.py` the paper's algorithm, and `tuning.py` every
number that was chosen by experiment. Inside the package a variable is its position among the
sorted names, so that no result depends on the order in which things were declared.
"""
