"""One polygon in each mesh format that has polygons."""

import struct

import numpy as np

# A U of area 5 in a 3 × 2 box, standing in the plane y = 1.
U = np.array([(3, 1, 2), (2, 1, 2), (2, 1, 1), (1, 1, 1), (1, 1, 2), (0, 1, 2), (0, 1, 0), (3, 1, 0)], float)


def _rows(points, prefix=""):
    return "".join(f"{prefix}{x:g} {y:g} {z:g}\n" for x, y, z in points)


def _numbers(points, first=0):
    return " ".join(str(first + k) for k in range(len(points)))


def obj(points):
    return f"{_rows(points, 'v ')}f {_numbers(points, 1)}\n"


def off(points):
    return f"OFF\n{len(points)} 1 0\n{_rows(points)}{len(points)} {_numbers(points)}\n"


def _ply_header(points, form):
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    faces = "element face 1\nproperty list uchar int vertex_indices\n"
    return f"ply\nformat {form} 1.0\nelement vertex {len(points)}\n{axes}{faces}end_header\n"


def ply(points):
    return f"{_ply_header(points, 'ascii')}{_rows(points)}{len(points)} {_numbers(points)}\n"


def binary_ply(points):
    face = struct.pack(f"<B{len(points)}i", len(points), *range(len(points)))
    return _ply_header(points, "binary_little_endian").encode() + np.array(points, "<f4").tobytes() + face


def face_set(points):
    corners = f"coord Coordinate {{ point [{_rows(points)}] }}"
    return f"Shape {{ geometry IndexedFaceSet {{ {corners} coordIndex [{_numbers(points)} -1] }} }}\n"


def wrl(points):
    return f"#VRML V2.0 utf8\n{face_set(points)}"


def dae(points, asset="", move=""):
    """With a material that does not exist, as exporters often leave it."""
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
<library_geometries><geometry id="plate"><mesh><source id="xyz">
<float_array id="values" count="{3 * len(points)}">{_rows(points)}</float_array><technique_common>
<accessor source="#values" count="{len(points)}" stride="3">
{"".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")}</accessor></technique_common></source>
<vertices id="corners"><input semantic="POSITION" source="#xyz"/></vertices>
<polylist count="1" material="paint"><input semantic="VERTEX" source="#corners" offset="0"/>
<vcount>{len(points)}</vcount><p>{_numbers(points)}</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene"><node id="top">{move}<instance_geometry url="#plate">
<bind_material><technique_common><instance_material symbol="paint" target="#gone"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


WRITERS = {"a.obj": obj, "a.off": off, "a.ply": ply, "b.ply": binary_ply, "a.wrl": wrl, "a.dae": dae}


def save(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
