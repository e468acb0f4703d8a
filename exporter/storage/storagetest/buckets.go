package storagetest

import (
	"context"
	"encoding/base64"
	"os"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model/testkit"
)

// The credentials of every server that has a password.
const (
	User     = "trawl"
	Password = "test-password"
)

// S3 starts MinIO.
func S3(tb testing.TB) Server {
	tb.Helper()
	program, p := testkit.Program(tb, "minio"), newProcess(tb)
	testkit.Must(tb, os.MkdirAll(p.path("data/feeds"), 0o700))
	p.env = []string{
		"MINIO_ROOT_USER=" + User, "MINIO_ROOT_PASSWORD=" + Password,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=on",
	}
	s := Server{"s3://" + User + ":" + Password + "@feeds", "?endpoint=http://" + p.address + "&use_path_style=true&region=us-east-1"}
	p.start(p.writable(s), program, "server", "--quiet", "--address", p.address, "data")
	return s
}

// GCS starts fake-gcs-server.
func GCS(tb testing.TB) Server {
	tb.Helper()
	program, p := testkit.Program(tb, "fake-gcs-server"), newProcess(tb)
	testkit.Must(tb, os.MkdirAll(p.path("data/feeds"), 0o700))
	s := Server{"gs://feeds", "?endpoint=http://" + p.address + "&anonymous=true"}
	p.start(p.writable(s), program, "-scheme", "http", "-host", "127.0.0.1", "-port", p.port, "-backend", "memory",
		"-data", "data", "-external-url", "http://"+p.address, "-log-level", "error")
	return s
}

func (p *process) writable(s Server) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := p.listening(ctx); err != nil {
			return err
		}
		return storage.Targets{}.Probe(ctx, s.URI("probe"))
	}
}

// Azure starts Azurite.
func Azure(tb testing.TB) Server {
	tb.Helper()
	program, p := testkit.Program(tb, "azurite-blob"), newProcess(tb)
	key := base64.StdEncoding.EncodeToString([]byte(Password))
	p.env = []string{"AZURITE_ACCOUNTS=" + User + ":" + key}
	p.start(p.listening, program, "--blobHost", "127.0.0.1", "--blobPort", p.port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")

	credential, err := container.NewSharedKeyCredential(User, key)
	testkit.Must(tb, err)
	client, err := container.NewClientWithSharedKeyCredential("http://"+p.address+"/"+User+"/feeds", credential,
		&container.ClientOptions{ClientOptions: policy.ClientOptions{Retry: policy.RetryOptions{MaxRetries: -1}}})
	testkit.Must(tb, err)
	_, err = client.Create(tb.Context(), nil)
	testkit.Must(tb, err)
	return Server{"azblob://" + User + ":" + key + "@feeds", "?localemu=true&protocol=http&domain=" + p.address}
}
