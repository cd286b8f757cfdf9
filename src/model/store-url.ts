import { RefloatError } from './errors.js';
import { storeFields, type StoreSpec } from './spec/store.js';

export interface S3Place {
  bucket: string;
  /** As it is written: `%`, `?` and `#` mean nothing special, as in the stock S3 tools. */
  key: string;
}

export function schemeOf(text: string): string | undefined {
  return /^([a-z][a-z0-9+.-]*):\/\//i.exec(text)?.[1]?.toLowerCase();
}

export function s3PlaceIn(text: string): S3Place | undefined {
  const [, bucket, key = ''] = /^s3:\/\/([A-Za-z0-9][\w.-]+)(?:\/(.*))?$/is.exec(text) ?? [];
  return bucket === undefined ? undefined : { bucket, key };
}

export const s3UrlOf = ({ bucket, key }: S3Place): string => `s3://${bucket}/${key}`;

/** Joins folders into a key, however their slashes were written. */
export function keyOf(...parts: (string | undefined)[]): string {
  return parts
    .flatMap((part) => part?.split('/') ?? [])
    .filter(Boolean)
    .join('/');
}

function pathInFileUrl(url: string): string | undefined {
  const path = /^file:\/\/(?:localhost)?(\/.*)$/is.exec(url)?.[1];
  try {
    return path && decodeURIComponent(path);
  } catch {
    return path;
  }
}

function storeIn(url: string): StoreSpec {
  const place = s3PlaceIn(url);
  if (place === undefined) return { path: schemeOf(url) === undefined ? url : pathInFileUrl(url) };
  const prefix = keyOf(place.key);
  return { s3: { bucket: place.bucket, ...(prefix && { prefix }) } };
}

/** Reads s3://BUCKET/PREFIX, file:///FOLDER or a path, which stays relative if it is. */
export function parseStoreUrl(url: string): StoreSpec {
  const { data } = storeFields.store.safeParse(storeIn(url));
  if (data) return data;
  // It is not repeated, since it may hold credentials.
  throw new RefloatError({
    code: 'STORE_URL_INVALID',
    message: "The store's URL is not one that Refloat reads.",
    remedy: 'Give s3://BUCKET/PREFIX with no keys in it, file:///FOLDER, or the path of a folder.',
  });
}
