"""Tracks a point from noisy positions: a Kalman filter forwards, and Rauch, Tung and Striebel's smoother backwards."""

from inputs import normal
from library import xp
from registry import PLAIN, program

DT = 0.1


def inputs(axes, steps):
    track = normal(steps, axes).cumsum(0).cumsum(0) * (DT * DT)
    return [track + normal(steps, axes), normal(axes, axes)]


@program(PLAIN, (2, 6), (3, 2000), (8, 200), inputs)
def kalman(readings, mixing):
    steps, m = readings.shape
    n = 2 * m  # positions, then velocities
    I = xp.eye(n)
    F, H, Q = I + DT * xp.eye(n, k=m), xp.eye(m, n), 0.01 * I
    R = mixing @ mixing.T / m + xp.eye(m)
    means, covariances = xp.zeros((steps, n)), xp.zeros((steps, n, n))
    x, P, misfit = xp.zeros(n), 10 * I, xp.zeros(())
    for t in range(steps):
        x = F @ x
        P = F @ P @ F.T + Q
        residual = readings[t] - H @ x
        precision = xp.linalg.inv(H @ P @ H.T + R)
        K = P @ H.T @ precision
        x = x + K @ residual
        P = (I - K @ H) @ P
        misfit = misfit + residual @ precision @ residual
        means[t], covariances[t] = x, P
    for t in range(steps - 2, -1, -1):
        FP = F @ covariances[t]
        gain = xp.linalg.solve(FP @ F.T + Q, FP).T
        means[t] += gain @ (means[t + 1] - F @ means[t])
    return means, P, misfit
