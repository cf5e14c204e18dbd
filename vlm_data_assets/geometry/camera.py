from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Camera:
    """A pinhole in pixels of the upright photo, with OpenCV's lens distortion."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()

    @classmethod
    def centred(cls, width: int, height: int, focal: float) -> Camera:
        return cls(width, height, focal, focal, width / 2, height / 2)

    def rays(self, shares: np.ndarray) -> np.ndarray:
        """(n, 2) places, as shares of the width and height, to (n, 3) rays whose z is 1."""
        plane = (shares * (self.width, self.height) - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.distortion and len(plane):
            lens = np.array(self.distortion)
            plane = cv2.undistortPoints(plane[:, None], np.eye(3), lens).reshape(-1, 2)
        return np.column_stack([plane, np.ones(len(plane))])

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Where (n, 3) points appear in the photo."""
        lens = np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])
        pixels = cv2.projectPoints(
            points, np.zeros(3), np.zeros(3), lens, np.array(self.distortion)
        )
        return np.asarray(pixels[0].reshape(-1, 2) / (self.width, self.height))


def cell_centres(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(row, column) cells of a grid that is stretched over the photo, to (x, y) shares."""
    return np.asarray((cells + 0.5) / shape)[:, ::-1]


def values_at(grid: np.ndarray, shares: np.ndarray) -> np.ndarray:
    last = np.array(grid.shape[1::-1]) - 1
    columns, rows = (shares * grid.shape[1::-1]).astype(int).clip(0, last).T
    return np.asarray(grid[rows, columns])


def up_from(pitch: np.ndarray | float, roll: np.ndarray | float) -> np.ndarray:
    """Up, for a camera that looks down by `pitch` radians. Broadcasts to (..., 3)."""
    x, y = np.sin(roll) * np.cos(pitch), -np.cos(roll) * np.cos(pitch)
    return np.stack(np.broadcast_arrays(x, y, -np.sin(pitch)), axis=-1)


def pitch_and_roll(up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.arcsin(-up[..., 2].clip(-1, 1)), np.arctan2(up[..., 0], -up[..., 1])


def level_axes(up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Right and forward along the ground. Forward is the camera's axis, laid flat."""
    pitch, roll = pitch_and_roll(up)
    forward = up_from(pitch - np.pi / 2, roll)
    return np.cross(forward, up), forward
