import type { TransferProgress } from '../../model/operation.js';

/** Watches and cancels work that moves many bytes. */
export interface Transfer {
  signal?: AbortSignal;
  onProgress?: (progress: TransferProgress) => void;
}
