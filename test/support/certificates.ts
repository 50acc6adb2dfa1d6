import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** An authority in `folder`, and a way to have it sign certificates. They are given as paths. */
export function makeAuthority(folder: string, name = 'ca') {
  const settings = join(folder, 'openssl.cnf');
  writeFileSync(settings, '[req]\ndistinguished_name = none\n[none]\n');
  const make = (subject: string, ...options: string[]) => {
    const [certificateFile, keyFile] = [join(folder, `${subject}.pem`), join(folder, `${subject}-key.pem`)];
    const request = 'req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');
    const files = ['-config', settings, '-out', certificateFile, '-keyout', keyFile];
    execFileSync('openssl', [...request, ...files, '-subj', `/CN=${subject}`, ...options], { stdio: 'pipe' });
    return { certificateFile, keyFile };
  };
  const own = make(name, '-addext', 'basicConstraints=critical,CA:true');
  const issue = (subject: string, ...extensions: string[]) =>
    make(
      subject,
      '-CA',
      own.certificateFile,
      '-CAkey',
      own.keyFile,
      ...extensions.flatMap((each) => ['-addext', each]),
    );
  return { caFile: own.certificateFile, issue };
}
