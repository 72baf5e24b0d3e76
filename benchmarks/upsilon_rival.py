"""UPSILoN's answers for the curves in an .npz file, in an environment of its own:

    python3.9 -m venv upsilon && upsilon/bin/pip install upsilon==1.2.10 scikit-learn==0.24.1 \
        "numpy<1.24" pyfftw

Its forest is a pickle of that scikit-learn. This prints each label, and the seconds it took.
"""

import sys
import time

import numpy as np
import upsilon

forest, curves = upsilon.load_rf_model(), np.load(sys.argv[1])
forest.n_jobs = 1
for name in curves.files:
    started = time.perf_counter()
    features = upsilon.ExtractFeatures(*curves[name], n_threads=1)
    try:
        features.run()
        label = upsilon.predict(forest, features.get_features())[0]
    except (ValueError, TypeError):  # fmt: skip
        label = "failed"
    print(name, label, time.perf_counter() - started, flush=True)
