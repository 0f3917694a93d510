"""The water mains' work list as an analyst would script it, with pandas and scikit-learn.

python mains_script.py FOLDER YEAR OUT.csv [logistic]
"""

import sys

import numpy as np
import pandas as pd

FIRST_YEAR, HORIZON = 1998, 5
NUMBERS = ["Age", "Earlier", "Shape__Length", "PIPE_SIZE"]


def read(folder):
    pipes = pd.read_csv(f"{folder}/Water_Mains.csv.gz").set_index("WATMAINID")
    pipes["Laid"] = pd.to_datetime(pipes.INSTALLATION_DATE.str[:10])
    pipes["MATERIAL"] = pipes.MATERIAL.astype("category")
    breaks = pd.read_csv(f"{folder}/Water_Main_Breaks.csv.gz").query("BREAK_TYPE == 'MAIN'")
    breaks = breaks.join(pipes.Laid, on="ASSETID", how="inner")
    breaks["Day"] = pd.to_datetime(breaks.INCIDENT_DATE.str[:10])
    return pipes, breaks[~(breaks.Day < breaks.Laid)]


def year_of(pipes, breaks, year):
    start = pd.Timestamp(year, 1, 1)
    rows = pipes.loc[~(pipes.Laid >= start), ["Laid", "Shape__Length", "PIPE_SIZE", "MATERIAL"]]
    earlier = breaks[breaks.Day < start].ASSETID.value_counts()
    return rows.assign(
        Age=(start - rows.pop("Laid")).dt.days / 365.25,
        Earlier=earlier.reindex(rows.index, fill_value=0),
        Break=rows.index.isin(breaks.ASSETID[breaks.Day.dt.year == year]),
    )


def boosting():
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0)


def logistic():
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

    numbers = make_pipeline(SimpleImputer(strategy="median"), FunctionTransformer(np.log1p))
    material = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((numbers, NUMBERS), (material, ["MATERIAL"]))
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def main(folder, year, out, method="boosting"):
    pipes, breaks = read(folder)
    past = pd.concat(year_of(pipes, breaks, each) for each in range(FIRST_YEAR, int(year)))
    model = {"boosting": boosting, "logistic": logistic}[method]()
    model.fit(past.drop(columns="Break"), past.Break)
    now = year_of(pipes, breaks, int(year)).drop(columns="Break")
    spared = [model.predict_proba(now.assign(Age=now.Age + k))[:, 0] for k in range(HORIZON)]
    ranked = pd.Series(1 - np.prod(spared, axis=0), now.index, name="ever")
    ranked.sort_values(ascending=False).rename_axis("asset").to_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
