"""How wide the vector registers are, of the processor that numba compiles for."""

import numba
from numba.core.codegen import get_host_cpu_features

_FEATURES = numba.config.CPU_FEATURES
LANES = 16 if "+avx512bw" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8
"""So many 32-bit values fit one."""
