/** Set by the build from package.json. */
declare const BUILD_VERSION: string | undefined;

export const VERSION: string = typeof BUILD_VERSION === 'string' ? BUILD_VERSION : '0.0.0-source';

/** The release of Nomad whose contract we keep. Nodes advertise it, so constraints on Nomad's version hold. */
export const NOMAD_VERSION = '1.11.3';
