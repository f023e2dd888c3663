"""Tables in zip archives, and files that are no tables."""

import gzip
import subprocess
import zipfile

from tables import OPEN, TableTest

from rig import TAPELINE

TABLE = "time,price,id\n" + "".join(f"{OPEN + row},{row},{row}\n" for row in range(20_000))


class Zips(TableTest):
    def write_zip(self, members, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(self.folder / "a.zip", "w", method) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return self.folder / "a.zip"

    def test_the_one_table_is_read(self):
        for members, method in [
            ({"a.csv": TABLE}, zipfile.ZIP_DEFLATED),
            ({"a.csv.gz": gzip.compress(TABLE.encode())}, zipfile.ZIP_STORED),
            (
                {"d/": "", "README.txt": "Hello", "d/a.txt": TABLE, "__MACOSX/d/._a.txt": "\0"},
                zipfile.ZIP_DEFLATED,
            ),
        ]:
            self.write_zip(members, method)
            self.assertEqual(self.merge("a.zip").out, TABLE)
        self.assertEqual(self.trades("price", "a.zip,where=id = 7"), ["7"])

    def test_standard_input_must_be_a_file(self):
        path = self.write_zip({"a.csv": TABLE})
        command = [TAPELINE, "merge", "-"]
        with path.open("rb") as file:
            whole = subprocess.run(command, stdin=file, capture_output=True, check=True)
        self.assertEqual(whole.stdout.decode(), TABLE)
        piped = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=False)
        self.assertEqual(piped.returncode, 1)
        self.assertRegex(piped.stderr.decode(), "zip archive.*in a pipe")

    def test_there_may_be_more_archives_than_descriptors(self):
        self.write_zip({"a.csv": "time\n1\n"})
        script = ["bash", "-c", 'ulimit -n 64; "$@"', "-", TAPELINE, "merge", *["a.zip"] * 100]
        output = subprocess.run(script, cwd=self.folder, capture_output=True, check=True).stdout
        self.assertEqual(output.decode(), "time\n" + "1\n" * 100)

    def test_any_other_archive_is_refused_for_what_it_is(self):
        for members, message in [
            ({"a.csv": TABLE, "b.csv": TABLE}, "holds 2 files.*'a.csv' and 'b.csv'.*unzip -p"),
            ({}, "holds no table"),
            ({"[Content_Types].xml": "<a/>", "xl/workbook.xml": "<a/>"}, "Excel workbook"),
        ]:
            self.write_zip(members)
            self.refuses(f"a.zip: .*{message}", "a.zip", records="rows")

    def test_damage_is_never_passed_on(self):
        path = self.write_zip({"a.csv": TABLE}, zipfile.ZIP_STORED)
        sound = path.read_bytes()
        for damaged in [sound.replace(b",77,", b",78,"), sound.replace(b",77,", b",7,,")]:
            path.write_bytes(damaged)
            self.refuses("a.zip: the zip archive is damaged", "a.zip", records="rows")
        path.write_bytes(sound[:-100])
        self.refuses("a.zip: .*cut off", "a.zip", records="rows")


class Json(TableTest):
    def test_it_is_named_as_json(self):
        for text in [
            f'[[{OPEN},"1",null,"sell",0.5],[{OPEN},"2",null,"buy",0.5]]',
            '[\n  {\n    "time": 1\n  }\n]',
            '{\n  "trades": []\n}',
            f'{OPEN} {{"stream":"trade","data":{{"p":"1.5"}}}}',
        ]:
            self.write(text)
            self.refuses("a.csv: .*this is JSON", records="rows")

    def test_a_table_may_have_brackets_and_json_in_its_cells(self):
        self.write("[time]\tid\tnote", '1\ta\t{"b":1}')
        self.assertEqual(self.row_ids("a.csv"), "a")
