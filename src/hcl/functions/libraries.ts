// Libraries that few files need. Evaluation is synchronous, so they are loaded on first use with `require`.

export const bcryptLibrary = (): typeof import('bcryptjs') => require('bcryptjs');
export const addressLibrary = (): typeof import('ipaddr.js') => require('ipaddr.js');
export const globLibrary = (): typeof import('picomatch') => require('picomatch');
export const yamlLibrary = (): typeof import('yaml') => require('yaml');
