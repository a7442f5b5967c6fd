export interface Options {
  host: string;
  port: number;
  path: string;
  timeout: number;
}
