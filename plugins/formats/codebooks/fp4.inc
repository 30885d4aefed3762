/* Twice the value of each E2M1 code. Both zeros are +0. */
0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12,
