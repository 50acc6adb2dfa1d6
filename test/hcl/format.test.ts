import { expect, test } from 'vitest';
import { formatFile } from '../../src/hcl/format/format.ts';

test.each([
  ['b "x"{\na=1 # c\nlong  =  -1 // d\n\n\tz={}\n}', 'b "x" {\n  a    = 1  # c\n  long = -1 // d\n\n  z = {}\n}'],
  ['a=[ 1,- 2 ,x -1, ! y,f( z ... ) ]', 'a = [1, -2, x - 1, !y, f(z...)]'],
  ['a={for k,v in [ 1 ]:k=>v . b [ 0 ]}', 'a = { for k, v in [1] : k => v.b[0] }'],
  ['long=1\na=[{\nx=1\n},{\ny=2\n}]\n', 'long = 1\na = [{\n  x = 1\n  }, {\n  y = 2\n}]\n'],
  [
    'a=<<E\n  ${ x+1 }  y\n E\nlong="%{ if x ~} %{ endif }"\n',
    'a    = <<E\n  ${x + 1}  y\n E\nlong = "%{if x~} %{endif}"\n',
  ],
  ['\uFEFFé=1\r\n  \r\nb /* kept */ "x" {\r\n}', 'é = 1\r\n\r\nb /* kept */ "x" {\r\n}'],
  ['a = [', undefined],
])('formats %j', (text, formatted) => {
  expect(formatFile({ name: 'a.hcl', text }).text).toBe(formatted);
});
