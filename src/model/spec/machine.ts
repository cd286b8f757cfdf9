import { z } from 'zod';
import { normaliseMac } from '../hardware/mac.js';
import { deadline, line, reference } from './fields.js';

const PORT = '(6553[0-5]|655[0-2][0-9]|65[0-4][0-9]{2}|6[0-4][0-9]{3}|[1-5][0-9]{4}|[1-9][0-9]{0,3})';
const AUTHORITY = `(\\w[\\w.-]*|\\[[0-9A-Fa-f:.]+\\])(:${PORT})?`;

export const BMC_URL = new RegExp(`^(ipmi://${AUTHORITY}/?|https://${AUTHORITY}(/|/redfish/v1[\\w./~:-]*)?)$`);
export const DISK = /^\/dev(\/[\w.:@+-]+)+$/;

const ipAddress = z
  .string()
  .regex(/^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)$/, 'must be an IP address');

const bmc = z.strictObject({
  url: z
    .string()
    .regex(BMC_URL, 'must be ipmi://HOST:PORT or https://HOST, with no account in it')
    .describe('ipmi://HOST:PORT, or https://HOST for Redfish, with the path of a system if it manages several.'),
  username: line.optional().describe("The controller's account."),
  password: reference.optional().describe("That account's password."),
  ca: reference.optional().describe("Redfish: the CA of the controller's certificate, or a self-signed one itself."),
  insecure: z.boolean().optional().describe("Redfish: do not verify the controller's certificate."),
  cipherSuite: z.int().min(1).max(17).optional().describe('IPMI: the cipher suite, in place of 17 and then 3.'),
  timeout: deadline.optional().describe('How long the controller may take to answer.'),
});

/** What a Host says of the machine itself. */
export const machineFields = {
  mac: line
    .refine((text) => normaliseMac(text) !== undefined, 'must be a MAC address, such as 52:54:00:12:34:56')
    .optional()
    .describe("The MAC address of one of the machine's interfaces."),
  disk: z
    .string()
    .regex(DISK, 'must be a device, such as /dev/sda')
    .optional()
    .describe("The machine's system disk. Refloat never writes to the device."),
  network: z
    .strictObject({
      netmask: ipAddress.optional().describe("The mask of the address's subnet."),
      gateway: ipAddress.optional().describe('The default gateway.'),
      nameservers: z.array(ipAddress).optional().describe('The DNS servers.'),
      vlan: z.int().min(1).max(4094).optional().describe('The VLAN id.'),
    })
    .optional()
    .describe("The machine's network, as a record. Refloat does not configure it."),
  bmc: bmc.optional().describe("The machine's management controller."),
};

export type BmcSpec = z.infer<typeof bmc>;
