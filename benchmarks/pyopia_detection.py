"""Print PyOPIA's ms a frame: to correct the background, and to detect. Run in its environment."""

import logging
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from pyopia.background import correct_im_accurate
from pyopia.process import segment, statextract
from skimage.io import imread

logging.disable(logging.WARNING)
warnings.simplefilter("ignore")
files = sorted(Path(sys.argv[1]).iterdir())[:60]
background = np.median([1 - imread(file) / 255 for file in files[:9]], axis=0)
spent_s = []
for file in files:
    began_s = time.process_time()
    inverted = 1 - imread(file) / 255  # it looks for dark particles
    corrected = correct_im_accurate(background, inverted)
    corrected_s = time.process_time()
    colour = np.dstack([corrected] * 3)
    coloured_s = time.process_time()
    statextract(segment(corrected, threshold=0.85), pd.Timestamp(0), colour)
    spent_s.append((corrected_s - began_s, time.process_time() - coloured_s))
print(*1000 * np.mean(spent_s[1:], axis=0))
