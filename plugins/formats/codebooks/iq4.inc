/* 16 levels. Copyright (c) 2023-2026 The ggml authors; MIT licence, see LICENSE. */
-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113,
