//! URLs and pipes. Each server is the test's own, on the loopback address.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use crate::support::{Folder, ffmpeg, finish, lines, with_colour_clip};

/// Under a second of video, as a camera would have sent by then.
const FRAMES: usize = 20;
const CAMERA: &str = "-i clip.y4m -c:v libx264 -preset ultrafast -tune zerolatency -crf 20";

pub fn listen() -> (TcpListener, String) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    (server, address)
}

pub fn start(folder: &Folder, line: &str) -> Child {
    folder.command(line).env_remove("http_proxy").spawn().unwrap()
}

/// Reads a request up to its empty line.
pub fn request(client: &TcpStream) -> String {
    let lines = BufReader::new(client).lines().map(Result::unwrap);
    Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n")
}

/// The first result must come from what has been sent, while the connection stays open.
fn assert_first_result(child: &mut Child) {
    let line = lines(child.stdout.take().unwrap())();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(line.starts_with("{\"frame\":1,"), "{line}");
}

#[test]
fn live_h264_gives_a_result_from_its_first_second() {
    let folder = with_colour_clip(FRAMES);
    for name in ["v.ts", "v.h264", "v.flv"] {
        if !ffmpeg(&folder, &format!("{CAMERA} {name}")) {
            return;
        }
        let (server, address) = listen();
        let mut child = start(&folder, &format!("analyze http://me:hunter2@{address}/live --json"));
        let mut client = server.accept().unwrap().0;
        assert!(request(&client).starts_with("GET /live "));
        client.write_all(&[b"HTTP/1.1 200 OK\r\n\r\n", &folder.read(name)[..]].concat()).unwrap();
        assert_first_result(&mut child);

        let mut child = start(&folder, "analyze - --json --threads 16");
        child.stdin.as_mut().unwrap().write_all(&folder.read(name)).unwrap();
        assert_first_result(&mut child);
    }
}

#[test]
fn a_download_that_breaks_off_is_damaged_and_a_stream_that_ends_is_not() {
    let folder = with_colour_clip(FRAMES);
    if !ffmpeg(&folder, &format!("{CAMERA} v.ts")) {
        return;
    }
    let video = folder.read("v.ts");
    for (header, status) in
        [(String::new(), 0), (format!("Content-Length: {}\r\n", 2 * video.len()), 3)]
    {
        let (server, address) = listen();
        let child = start(&folder, &format!("analyze http://{address}/v --json -q"));
        let mut client = server.accept().unwrap().0;
        request(&client);
        client
            .write_all(&[format!("HTTP/1.1 200 OK\r\n{header}\r\n").as_bytes(), &video].concat())
            .unwrap();
        drop((client, server));
        let run = finish(child);
        assert_eq!(
            (run.status, run.stderr.is_empty()),
            (Some(status), status == 0),
            "{}",
            run.stderr
        );
        assert!(run.text().lines().count() >= FRAMES - 2);
    }
}

#[test]
fn an_rtsp_camera_is_read() {
    let folder = with_colour_clip(FRAMES);
    if !ffmpeg(&folder, &format!("{CAMERA} -threads 1 v.h264")) {
        return;
    }
    let (server, address) = listen();
    let mut child = start(&folder, &format!("analyze rtsp://me:hunter2@{address}/live --json"));
    let mut client = server.accept().unwrap().0;
    for sequence in 1.. {
        let asked = request(&client);
        let body = match asked.starts_with("DESCRIBE") {
            true => "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n",
            false => "",
        };
        let headers = "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1";
        let length = body.len();
        let reply = format!(
            "RTSP/1.0 200 OK\r\nCSeq: {sequence}\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        client.write_all(reply.as_bytes()).unwrap();
        if asked.starts_with("PLAY") {
            break;
        }
    }
    let (video, mut time) = (folder.read("v.h264"), 0_u32);
    let starts = (0..video.len()).filter(|&at| video[at..].starts_with(&[0, 0, 1]));
    let starts = Vec::from_iter(starts.chain([video.len()]));
    for (index, unit) in starts.windows(2).map(|pair| &video[pair[0] + 3..pair[1]]).enumerate() {
        let is_picture = unit[0] & 31 <= 5;
        let [length, index] = [12 + unit.len(), index].map(|n| (n as u16).to_be_bytes());
        let kind = [0x80, 96 | u8::from(is_picture) << 7];
        let packet = [b"$\0", &length[..], &kind, &index, &time.to_be_bytes(), &[0, 0, 0, 1], unit];
        client.write_all(&packet.concat()).unwrap();
        time += 3600 * u32::from(is_picture);
    }
    assert_first_result(&mut child);
}

#[test]
fn a_password_is_never_printed() {
    let folder = Folder::new();
    if macroblock_testkit::program("ffmpeg").is_none() {
        return;
    }
    for (scheme, reply) in [("http", "HTTP/1.1"), ("rtsp", "RTSP/1.0")] {
        let (server, address) = listen();
        let child =
            start(&folder, &format!("analyze {scheme}://me:hunter2@{address}/a?pwd=hunter3"));
        let mut client = server.accept().unwrap().0;
        assert!(request(&client).contains("/a?pwd=hunter3"));
        write!(client, "{reply} 404 Not Found\r\nCSeq: 1\r\n\r\n").unwrap();
        drop((client, server));
        let run = finish(child);
        assert!(!run.stderr.contains("hunter"), "{}", run.stderr);
        run.fails(1, &[&address, "404"]);
    }
    let (_unused, address) = listen();
    for line in [
        "analyze ftp://me:hunter2@HOST/a",
        "analyze a.png http://me:hunter2@HOST/a",
        "motion a.y4m -o http://me:hunter2@HOST/a",
        "bench a.y4m http://me:hunter2@HOST/a",
    ] {
        let run = folder.run(&line.replace("HOST", &address));
        assert!(run.status != Some(0) && !run.stderr.contains("hunter"), "{}", run.stderr);
    }
}

#[cfg(unix)]
#[test]
fn an_https_server_must_prove_who_it_is() {
    let folder = with_colour_clip(3);
    if macroblock_testkit::program("openssl").is_none()
        || !ffmpeg(&folder, &format!("{CAMERA} v.ts"))
    {
        return;
    }
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out own.pem";
    let name = "-subj /CN=localhost -addext subjectAltName=DNS:localhost";
    folder.run_shell(&format!("openssl req -x509 {key} {name}")).succeeds();
    let serve = "exec openssl s_server -WWW -accept 127.0.0.1:0 -cert own.pem -key key";
    let mut server = folder.shell(serve).spawn().unwrap();
    let mut next_line = lines(server.stdout.take().unwrap());
    let address = std::iter::repeat_with(&mut next_line).find(|line| line.starts_with("ACCEPT"));
    let port = address.unwrap().rsplit(':').next().unwrap().to_owned();
    let [untrusted, trusted] = [None, Some(("SSL_CERT_FILE", "own.pem"))].map(|trust| {
        let mut command = folder.command(&format!("analyze https://localhost:{port}/v.ts --json"));
        finish(command.env_remove("http_proxy").envs(trust).spawn().unwrap())
    });
    server.kill().and_then(|()| server.wait()).unwrap();
    untrusted.fails(1, &["https://localhost", "certificate"]);
    assert_eq!(trusted.text().lines().count(), 2, "{}", trusted.stderr);
}

#[test]
fn a_local_playlist_never_reaches_the_network() {
    let (folder, (server, address)) = (with_colour_clip(3), listen());
    if !ffmpeg(&folder, &format!("{CAMERA} v.ts")) {
        return;
    }
    let playlist = |entry: &str| {
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{entry}\n#EXT-X-ENDLIST\n")
    };
    folder.write("list.m3u8", playlist("v.ts"));
    assert_eq!(folder.motion("list.m3u8")["frame"].values, [1.0, 2.0]);
    let url = format!("http://{address}/v.ts");
    for (name, text) in [
        ("list.m3u8", playlist(&url)),
        ("list.ffconcat", format!("ffconcat version 1.0\nfile '{url}'\n")),
    ] {
        folder.write(name, &text);
        folder.run(&format!("analyze {name}")).fails(1, &[name]);
        folder.pipe("analyze -", text.into()).fails(1, &["standard input"]);
    }
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_live_input_and_finishes_the_outputs() {
    use std::os::unix::process::CommandExt;

    let folder = with_colour_clip(FRAMES);
    if !ffmpeg(&folder, &format!("{CAMERA} v.ts")) {
        return;
    }
    let jpegs = Vec::from_iter((0..FRAMES).flat_map(crate::support::jpeg));
    for input in [folder.read("clip.y4m"), jpegs, folder.read("v.ts")] {
        let mut command =
            folder.command("motion - -o - --format csv --predicted out.mkv --block 64");
        #[allow(unsafe_code)]
        // SAFETY: `signal` may be called between fork and exec. A background job ignores Ctrl-C.
        let command = unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.process_group(0).spawn().unwrap();
        let (mut stdin, mut next_line) =
            (child.stdin.take().unwrap(), lines(child.stdout.take().unwrap()));
        stdin.write_all(&input).unwrap();
        while !next_line().starts_with("10,") {}
        // A terminal signals the whole group, with the ffmpeg that reads.
        folder.run_shell(&format!("kill -INT -{}", child.id())).succeeds();
        finish(child).succeeds();
        assert!(folder.motion("out.mkv")["frame"].values.len() >= 8);
        assert_eq!(folder.names(), ["clip.y4m", "out.mkv", "v.ts"]);
        std::fs::remove_file(folder.path("out.mkv")).unwrap();
    }
}
