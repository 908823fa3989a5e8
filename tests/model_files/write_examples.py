"""Write the saved example of the current format version, and the answers that it must keep giving.

Run this once when the format version changes: `python tests/model_files/write_examples.py`.
The files of earlier versions stay as they are.
"""

import json
from pathlib import Path

import rosenblatt
from rosenblatt.files.model_file import FORMAT_VERSION

TABLE = {
    "weight": [150, 170, None, 30, 45, 20, 900, 1200, 700, 160, 35, 1000],
    "colour": ["red", "green", "Red", "orange", "white", "orange"] + ["grey"] * 3 + [None] * 3,
    "bought": [f"2024-{month:02}-15" for month in range(1, 13)],
    "note": [
        *("Sweet and crisp", "sweet juice", "很甜的水果"),
        *("earthy root", "a hot root", "Корень, root"),
        *("fresh from the sea", "from the sea 🐟", "ปลาทะเล"),
        *("sweet and ripe", "root for soup", "salty sea catch"),
    ],
    "kind": ["fruit"] * 3 + ["vegetable"] * 3 + ["fish"] * 3 + ["fruit", "vegetable", "fish"],
}
POINTS = [[3, 3], [4, 3], [1, 1]]

if __name__ == "__main__":
    folder = Path(__file__).parent / f"version-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    models = {
        "table": (rosenblatt.train(TABLE), TABLE),
        "estimator": (rosenblatt.Perceptron(shuffle=False).fit(POINTS, [1, 1, -1]), POINTS),
    }
    for name, (model, rows) in models.items():
        model.save(folder / f"{name}.model")
        answers = {
            "rows": rows,
            "labels": model.predict(rows).tolist(),
            "scores": model.decision_function(rows).tolist(),
        }
        (folder / f"{name}.json").write_text(json.dumps(answers) + "\n")
