import type { CompletedPart, HeadObjectOutput, ListObjectsV2Output, S3 } from '@aws-sdk/client-s3';
import { z } from 'zod';
import { RefloatError } from '../../../model/errors.js';
import { keyOf, s3UrlOf } from '../../../model/store-url.js';
import type { Transfer } from '../../snapshots/transfer.js';
import { draftFile } from '../draft-names.js';
import { jsonFile, parseJson } from '../manifests.js';
import type { Incoming, Item, Shelf } from '../shelf.js';
import type { Bucket } from './bucket.js';
import { download, readObject } from './download.js';
import { ifAbsent } from './failures.js';
import { inParts } from './upload.js';
import { checkReceipt, md5, throughConflicts, unlessTaken } from './writes.js';

const DRAFT_TAG = 'refloat-draft';
const SIGN_OF_LIFE_MS = 300_000;
/** Nearly everything begins with a listing, so this is how long a silent server is waited for. */
const PAGE_WAIT_MS = 20_000;

/** Notes an upload as a draft's, since those of other programs must be left alone. */
const uploadSchema = z.object({ file: z.string(), uploadId: z.string() });

/** A part of a listing must not pass for the whole, since the newest snapshot may be in the rest. */
function cutShort(location: string): RefloatError {
  return new RefloatError({
    code: 'STORE_UNUSABLE',
    message: `The server listed only a part of ${location}, and gave no token to ask for the rest with.`,
    remedy: 'Use a server that supports ListObjectsV2, or name a snapshot as s3://BUCKET/KEY.',
  });
}

export class S3Shelf implements Shelf {
  readonly location: string;
  private readonly prefix: string;

  constructor(
    private readonly bucket: Bucket,
    folder: string,
  ) {
    this.prefix = folder && `${folder}/`;
    this.location = s3UrlOf({ bucket: bucket.spec.bucket, key: keyOf(folder) });
  }

  placeOf(file: string): string {
    return s3UrlOf({ bucket: this.bucket.spec.bucket, key: this.prefix + file });
  }

  async list(prefix = ''): Promise<Map<string, Item>> {
    const files = new Map<string, Item>();
    for await (const { Contents = [] } of this.pages(prefix)) {
      for (const { Key = '', Size = 0, LastModified } of Contents) {
        const file = Key.slice(this.prefix.length);
        if (/^[^/]+$/.test(file)) files.set(file, { size: Size, time: LastModified?.getTime() ?? 0 });
      }
    }
    return files;
  }

  async folders(): Promise<string[]> {
    const folders: string[] = [];
    for await (const { CommonPrefixes = [] } of this.pages('')) {
      folders.push(...CommonPrefixes.map(({ Prefix = '' }) => Prefix.slice(this.prefix.length, -1)));
    }
    return folders;
  }

  read(file: string): Promise<Buffer | undefined> {
    return readObject(this.bucket, this.prefix + file);
  }

  obtain(file: string, scratchDir: string, transfer: Transfer): Promise<string> {
    return download(this.bucket, this.prefix + file, scratchDir, transfer);
  }

  async write(file: string, Body: Buffer): Promise<void> {
    await this.on('write', file, (s3, object) =>
      s3.putObject({ ...object, ...this.bucket.encryption, Body, ContentMD5: md5(Body) }),
    );
  }

  create(file: string, Body: Buffer): Promise<boolean> {
    const content = { ...this.bucket.encryption, Body, ContentMD5: md5(Body) };
    return this.on('write', file, (s3, object) =>
      unlessTaken((condition) => throughConflicts(() => s3.putObject({ ...object, ...content, ...condition }))),
    );
  }

  async remove(file: string): Promise<void> {
    await this.on('delete', file, (s3, object) => s3.deleteObject(object).catch(ifAbsent));
  }

  async receive(draft: string, file: string, signal?: AbortSignal): Promise<Incoming> {
    const { UploadId = '' } = await this.on('write', file, (s3, object) =>
      s3.createMultipartUpload({ ...object, ...this.bucket.encryption, Metadata: { [DRAFT_TAG]: draft } }),
    );
    const note = (): Promise<void> => this.write(draftFile(draft, 'db'), jsonFile({ file, uploadId: UploadId }));
    await note().catch(async (error: unknown) => {
      await this.abort(file, UploadId).catch(() => undefined);
      throw error;
    });
    const alive = setInterval(() => void note().catch(() => undefined), SIGN_OF_LIFE_MS).unref();

    const stopping = new AbortController();
    const abortSignal = AbortSignal.any([stopping.signal, ...(signal ? [signal] : [])]);
    const Parts: CompletedPart[] = [];
    let size = 0;
    const stream = inParts(async (PartNumber, Body) => {
      const part = { UploadId, PartNumber, Body, ContentMD5: md5(Body) };
      const receipt = await this.bucket.throughOutage(
        () => this.on('write', file, (s3, object) => s3.uploadPart({ ...object, ...part }, { abortSignal })),
        abortSignal,
      );
      if (!this.bucket.spec.serverSideEncryption) checkReceipt(this.placeOf(file), part.ContentMD5, receipt);
      Parts[PartNumber - 1] = { PartNumber, ETag: receipt.ETag };
      size += Body.length;
    });

    const complete = async (): Promise<boolean> => {
      // Some servers, Ceph among them, ignore the condition on this one request.
      if (await this.head(file)) return this.isFrom(draft, file, size);
      const completed = await this.on('write', file, (s3, object) =>
        unlessTaken((condition) =>
          s3.completeMultipartUpload({ ...object, UploadId, MultipartUpload: { Parts }, ...condition }),
        ),
      ).catch(async (error: unknown) => {
        if (!(await this.isFrom(draft, file, size))) throw error;
      });
      // If the answer was lost, the request made again finds its own object in the way, or its upload gone.
      return completed !== false || this.isFrom(draft, file, size);
    };

    return {
      stream,
      explain: (error) => error,
      // Ceph answers a repeat with an error for as long as it is still working on the first request.
      commit: () => this.bucket.throughOutage(complete, abortSignal),
      close: () => {
        clearInterval(alive);
        stream.destroy();
        return Promise.resolve(stopping.abort());
      },
    };
  }

  async isFrom(draft: string, file: string, size: number): Promise<boolean> {
    const head = await this.head(file);
    return head?.Metadata?.[DRAFT_TAG] === draft && head.ContentLength === size;
  }

  private head(file: string): Promise<HeadObjectOutput | undefined> {
    return this.on('read', file, (s3, object) => s3.headObject(object).catch(ifAbsent));
  }

  async abandon(draft: string): Promise<void> {
    const { data: upload } = uploadSchema.safeParse(parseJson(await this.read(draftFile(draft, 'db'))));
    if (upload) await this.abort(upload.file, upload.uploadId);
    await this.remove(draftFile(draft, 'db'));
  }

  private async abort(file: string, UploadId: string): Promise<void> {
    await this.on('abort the upload of', file, (s3, object) =>
      s3.abortMultipartUpload({ ...object, UploadId }).catch(ifAbsent),
    );
  }

  private async *pages(prefix: string): AsyncGenerator<ListObjectsV2Output> {
    let ContinuationToken: string | undefined;
    do {
      const page = await this.bucket.call(`list ${this.location}`, (s3, Bucket) => {
        const abortSignal = AbortSignal.timeout(PAGE_WAIT_MS);
        const request = { Bucket, Prefix: this.prefix + prefix, Delimiter: '/', ContinuationToken };
        return s3.listObjectsV2(request, { abortSignal }).catch((error: unknown) => {
          throw abortSignal.aborted ? new Error(`nothing came for ${PAGE_WAIT_MS / 1000} s`) : error;
        });
      });
      if (page.IsTruncated && !page.NextContinuationToken) throw cutShort(this.location);
      yield page;
      ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (ContinuationToken !== undefined);
  }

  private on<T>(
    verb: string,
    file: string,
    request: (s3: S3, object: { Bucket: string; Key: string }) => Promise<T>,
  ): Promise<T> {
    return this.bucket.call(`${verb} ${this.placeOf(file)}`, (s3, Bucket) =>
      request(s3, { Bucket, Key: this.prefix + file }),
    );
  }
}
