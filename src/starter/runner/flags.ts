/** Freeing a stream's buffers on other threads costs a third more CPU than doing it in line. */
export const RUNNER_FLAGS = ['--single-threaded-gc'];
