"""Print PyOPIA's CPU time a frame, in ms. This runs in PyOPIA's own environment."""

import logging
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from pyopia.process import segment, statextract
from skimage.io import imread

logging.disable(logging.WARNING)
warnings.simplefilter("ignore")
spent_s = []
for file in sorted(Path(sys.argv[1]).iterdir())[:60]:
    # It wants dark particles on a corrected ground. Reading and correcting are not charged to it.
    corrected = 1 - imread(file) / 255
    colour = np.dstack([corrected] * 3)
    began_s = time.process_time()
    statextract(segment(corrected, threshold=0.85), pd.Timestamp(0), colour)
    spent_s.append(time.process_time() - began_s)
print(1000 * np.mean(spent_s[1:]))
