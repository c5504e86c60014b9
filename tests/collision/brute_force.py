"""Collisions by plain coal calls on every pair, sharing no code with the scene."""

from functools import cache
from itertools import combinations

import coal
import numpy as np
from scipy.spatial import ConvexHull


@cache
def _mesh_geometries(mesh, hulls):
    made = []
    for vertices, faces in mesh.pieces:
        model = coal.BVHModelOBBRSS()
        model.beginModel(len(faces), len(vertices))
        model.addVertices(np.array(vertices, float))
        model.addTriangles(np.array(faces, np.int64))
        model.endModel()
        if hulls:
            planes = ConvexHull(vertices).equations
            depths = -(vertices[faces].mean(axis=1) @ planes[:, :3].T + planes[:, 3]).max(axis=1)
            if mesh.path.suffix == ".wrl" or depths.max() < 0.01 * np.linalg.norm(np.ptp(vertices, axis=0)):
                points = coal.StdVec_Vec3s()
                points.extend(list(vertices))
                model = coal.Convex.convexHull(points, True, "Qt")
        made.append(model)
    return made


def geometries(shape, hulls=True):
    if shape.mesh is not None:
        return _mesh_geometries(shape.mesh, hulls)
    return [{"box": coal.Box, "cylinder": coal.Cylinder, "sphere": coal.Sphere}[shape.kind](*shape.size)]


def placed(pose):
    return coal.Transform3s(pose[:3, :3].copy(), pose[:3, 3].copy())


def distance(first, first_place, second, second_place):
    request = coal.DistanceRequest()
    request.enable_signed_distance = False
    return coal.distance(first, first_place, second, second_place, request, coal.DistanceResult())


class BruteForceScene:
    """The moving shapes against the obstacles, and the arm against itself.

    The tool holds the shapes of `payload`, and both may touch those of the obstacles' shapes that are in `touched`.
    """

    def __init__(self, assembly, obstacle_shapes, base=None, payload=(), touched=()):
        self.chain, self.base = assembly.chain, base
        self.obstacles = [(g, placed(s.pose), s in touched) for s in obstacle_shapes for g in geometries(s, False)]
        self.items = [
            (link, place, body.name, shape.pose, geometry)
            for link, place, part in self.chain.parts()
            for body in part.bodies
            for shape in body.shapes
            for geometry in geometries(shape)
        ]
        joined = {
            (place, frozenset((joint.parent, joint.child)))
            for place, module in enumerate(assembly.modules)
            for joint in module.joints
        }
        self.pairs = []
        for (i, a), (j, b) in combinations(enumerate(self.items), 2):
            exempt = {
                "rigid": False,
                "via_joint": a[1] == b[1] and (a[1], frozenset((a[2], b[2]))) in joined,
                "rigid_via_joint": b[0] == a[0] + 1,
            }
            if a[0] != b[0] and not exempt[assembly.ignore_collisions]:
                self.pairs.append((i, j))
        own = range(len(self.items))
        self.in_hand = [i for i in own if self.items[i][1] == len(assembly.modules) - 1]
        self.in_hand = self.in_hand or [i for i in own if self.items[i][0] == assembly.dof]
        for shape in payload:
            for geometry in geometries(shape):
                self.pairs += [(i, len(self.items)) for i in own if i not in self.in_hand]
                self.in_hand.append(len(self.items))
                self.items.append((assembly.dof, None, "payload", self.chain.links[-1].end @ shape.pose, geometry))

    def _calls(self, q):
        frames = self.chain.frames(q, self.base)
        at = [(geometry, placed(frames[link] @ pose)) for link, _, _, pose, geometry in self.items]
        moving = [i for i, item in enumerate(self.items) if item[0] or item[1] is None]
        outside = [
            (*a, *at[i]) for *a, touched in self.obstacles for i in moving if not (touched and i in self.in_hand)
        ]
        return [(*at[i], *at[j]) for i, j in self.pairs], outside

    def distances(self, q):
        """The least distance within the arm, and from the obstacles."""
        return tuple(min((distance(*c) for c in calls), default=np.inf) for calls in self._calls(q))

    def collides(self, q, margin=0.0):
        for calls, clearance in zip(self._calls(q), (0.0, margin), strict=True):
            request, result = coal.CollisionRequest(), coal.CollisionResult()
            request.security_margin = clearance
            if any(coal.collide(*call, request, result) for call in calls):
                return True
        return False


def scene_at(assembly, task, goal, base=None):
    """The scene at a goal, with its payload and what it touches."""
    shapes = [shape for obstacle in task.obstacles for shape in obstacle.shapes]
    touched = [shape for obstacle in task.obstacles if obstacle.name in goal.touches for shape in obstacle.shapes]
    return BruteForceScene(assembly, shapes, base, goal.payload.shapes, touched)
