import { generateKeyPairSync, randomBytes, sign } from "node:crypto";

// Node can read X.509 but not write it, and the quick tier may not assume openssl. The layout is RFC 5280, section 4.1.
function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(6, Buffer.from(hex, "hex"));
const commonName = (name) => sequence(der(0x31, sequence(oid("550403"), der(12, name))));
const ECDSA_SHA256 = sequence(oid("2a8648ce3d040302"));
const VALIDITY = sequence(der(23, "200101000000Z"), der(24, "20991231000000Z"));
const IS_CA = sequence(oid("551d13"), der(1, [255]), der(4, sequence(der(1, [255]))));
const altName = (name) =>
  sequence(oid("551d11"), der(4, sequence(/^[\d.]+$/.test(name) ? der(0x87, name.split(".")) : der(0x82, name))));

/** A certificate for a DNS name or IPv4 address; with no issuer, a CA. */
export function certificate(name, issuer = undefined) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signed = sequence(
    der(0xa0, der(2, [2])),
    der(2, [1], randomBytes(8)),
    ECDSA_SHA256,
    commonName(issuer?.name ?? name),
    VALIDITY,
    commonName(name),
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(issuer ? altName(name) : IS_CA)),
  );
  const whole = sequence(signed, ECDSA_SHA256, der(3, [0], sign("sha256", signed, issuer?.key ?? privateKey)));
  return {
    name,
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
    cert: `-----BEGIN CERTIFICATE-----\n${whole.toString("base64").replace(/.{64}(?!$)/g, "$&\n")}\n-----END CERTIFICATE-----\n`,
  };
}
