import type { NativeConnection } from '@temporalio/worker';
import { SEARCH_ATTRIBUTES } from '../../model/operation.js';

const KEYWORD = 2;
const NAMES = Object.values(SEARCH_ATTRIBUTES);

/** Says whether workflows may set the search attributes. Setting one that is not registered would block them. */
export async function ensureSearchAttributes(connection: NativeConnection, namespace: string): Promise<boolean> {
  // A query needs no operator's rights, and is refused when it names an unknown attribute.
  const query = NAMES.map((name) => `${name} = "any"`).join(' AND ');
  const areUsable = (): Promise<boolean> =>
    connection.workflowService.countWorkflowExecutions({ namespace, query }).then(
      () => true,
      () => false,
    );
  if (await areUsable()) return true;
  const searchAttributes = Object.fromEntries(NAMES.map((name) => [name, KEYWORD]));
  // Another worker may be registering them at this moment, so the second look decides.
  await connection.operatorService.addSearchAttributes({ namespace, searchAttributes }).catch(() => undefined);
  return areUsable();
}
