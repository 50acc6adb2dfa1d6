// Times the reading of large job files, and the refusal of hostile ones. To run it: npm run bench:job-files

import { readJobFile } from '../src/jobspec/from-hcl.ts';
import { describeMachine } from './machine.ts';

const MEGABYTE = 1_000_000;

const group = (index: number): string => `
  group "web-${index}" {
    count = 2
    network {
      port "http" { to = 8080 }
    }
    task "server" {
      driver = "docker"
      config {
        image = "example/web:1.2.3"
        args  = ["--listen", ":\${NOMAD_PORT_http}", upper("x")]
      }
      env {
        MODE = "production" # A comment.
      }
      template {
        destination = "local/app.conf"
        data        = <<-EOT
          listen {{ env "NOMAD_ADDR_http" }}
        EOT
      }
      resources {
        cpu    = 100
        memory = 128
      }
    }
  }
`;

const jobOf = (megabytes: number): string =>
  `job "big" {${Array.from({ length: (megabytes * MEGABYTE) / group(1000).length }, (_, index) => group(index)).join('')}}\n`;
const withValue = (expression: string): string => `job "j" {\n  meta { a = ${expression} }\n}\n`;
const repeated = (text: string): string => text.repeat(MEGABYTE / text.length);

const CASES = {
  // The first pays for compiling the code, as a run of the CLI does.
  '1 MB job, cold': jobOf(1),
  '1 MB job': jobOf(1),
  '2 MB job': jobOf(2),
  '4 MB job': jobOf(4),
  '1 MB of JSON syntax': `{"job":{"j":{"constraint":[${repeated('{"value":"${1}"},')}{}]}}}`,
  '1 MB of operators': withValue(`1${repeated('+1')}`),
  '1 MB of brackets': withValue(repeated('[')),
  'nested loops': withValue('[for a in range(999) : [for b in range(999) : [for c in range(999) : c]]]'),
  'quadratic regex': withValue(`regex_replace("${'a'.repeat(20_000)}", "a*b|a", "")`),
  'large regex': withValue(`regex_replace("${repeated('ab')}", "[ab]{900}c", "")`),
  '1 MB of YAML': withValue(`yamldecode("[${repeated('1,')}]")`),
};

const rows = Object.entries(CASES).map(([name, text]) => {
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const { job, diagnostics } = readJobFile({ name, text });
  const { user, system } = process.cpuUsage(startCpu);
  return {
    name,
    'elapsed (ms)': Math.round(performance.now() - startMs),
    'CPU, all threads (ms)': Math.round((user + system) / 1000),
    outcome: job ? 'read' : diagnostics[0]?.summary,
  };
});

console.log(describeMachine());
console.table(rows);
