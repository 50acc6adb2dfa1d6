// Libraries that few templates need, and that checking a job never does. Rendering is synchronous, hence `require`.

export const bcryptLibrary = (): typeof import('bcryptjs') => require('bcryptjs');
export const regexLibrary = (): typeof import('re2js') => require('re2js');
export const yamlLibrary = (): typeof import('yaml') => require('yaml');
