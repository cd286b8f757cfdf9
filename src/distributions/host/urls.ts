export interface UrlParts {
  scheme: 'http' | 'https';
  /** Without the brackets of an IPv6 address. */
  host: string;
  port: string;
}

/** etcd's URLs always have a port, which `new URL` would drop if it were 80 or 443. A Unix socket gives nothing. */
export function parseUrl(url: string): UrlParts | undefined {
  const [, scheme, bracketed, plain, port] = /^(https?):\/\/(?:\[(.*)\]|([^:/]*)):(\d+)\/?$/.exec(url) ?? [];
  return port === undefined ? undefined : { scheme: scheme as 'http' | 'https', host: (bracketed ?? plain)!, port };
}

/** For Kubernetes' URLs, which may leave the port out or have a path. */
export function placeOf(url: string): { host: string; port: string } | undefined {
  const [, bracketed, plain, port = '443'] = /^https:\/\/(?:\[(.+?)\]|([^:/@]+))(?::(\d+))?(?:\/|$)/.exec(url) ?? [];
  const host = bracketed ?? plain;
  return host === undefined ? undefined : { host, port };
}

export function formatUrl({ scheme, host, port }: UrlParts): string {
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export const splitUrls = (list: string): string[] =>
  list
    .split(',')
    .map((url) => url.trim().replace(/\/$/, ''))
    .filter(Boolean);

export const isWildcard = (host: string): boolean => ['0.0.0.0', '::', ''].includes(host);

export const isLoopback = (host: string): boolean => /^(localhost|::1|127(\.\d+){3})$/.test(host);

/** Reads `a=URL,a=URL,b=URL`. */
export function parseInitialCluster(list: string): { name: string; peerUrls: string[] }[] {
  const members = new Map<string, string[]>();
  for (const [name = '', url] of splitUrls(list).map((entry) => entry.split(/=(.*)/))) {
    if (url) members.set(name, [...(members.get(name) ?? []), url]);
  }
  return [...members].map(([name, peerUrls]) => ({ name, peerUrls }));
}
