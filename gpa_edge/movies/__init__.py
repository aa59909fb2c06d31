"""Read and write video with its sound and exact times. It needs PyAV, which is the video extra."""
