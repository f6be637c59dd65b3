"""Worked occupancy values. Only the 7 for 92 SGPRs has a published measurement; docs/occupancy.md has the rules."""

# Processor, arguments of kernscope.occupancy, occupancy, the compiler's figure, limiter.
CHECK_VALUES = [
    ("gfx942", {"sgprs": 80}, 8, 8, "none"),
    ("gfx942", {"sgprs": 81}, 7, 8, "sgpr"),
    ("gfx942", {"sgprs": 92}, 7, 8, "sgpr"),
    ("gfx942", {"sgprs": 104}, 6, 7, "sgpr"),
    ("gfx942", {"sgprs": 92, "workgroup_size": 1024}, 4, 8, "sgpr"),
    ("gfx942", {"lds_bytes": 21800}, 2, 3, "lds"),
    ("gfx942", {"arch_vgprs": 5, "agprs": 128}, 3, 3, "vgpr"),
    ("gfx942", {"workgroup_size": 320}, 7.5, 8, "workgroup_size"),
    ("gfx90a", {"vgprs": 122}, 4, 4, "vgpr"),
    ("gfx90a", {"lds_bytes": 65536}, 1, 1, "lds"),
    ("gfx950", {"lds_bytes": 32768}, 4, 5, "lds"),
    ("gfx906", {"workgroup_size": 128}, 8, 8, "workgroup_size"),
    ("gfx1100", {"sgprs": 66}, 16, 16, "none"),
    ("gfx1100", {"lds_bytes": 13000, "workgroup_size": 64}, 4.5, 5, "lds"),
    ("gfx1100", {"lds_bytes": 13000, "workgroup_size": 64, "wgp_mode": False}, 4, 5, "lds"),
    ("gfx1100", {"dynamic_lds_bytes": 90000}, 0, 16, "lds"),
    ("gfx1201", {"vgprs": 96}, 16, 16, "none"),
    ("gfx1201", {"vgprs": 97}, 12, 12, "vgpr"),
]
