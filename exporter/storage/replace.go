package storage

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

	gcs "cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	azure "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"gocloud.dev/blob"
)

// errChanged is not permanent: the next attempt asks again whether its file is wanted.
var errChanged = errors.New("another writer changed the file during the upload")

// replace notes the object's version, confirms the file, and writes only over that version.
// In that order, whatever is written after the confirmation makes the upload fail.
func (b bucket) replace(ctx context.Context, name string, file File) error {
	var condition blob.WriterOptions
	found, err := b.objects.Attributes(ctx, keyOf(name))
	switch err = b.missing(err); {
	case err == nil:
		condition.BeforeWrite = ifUnchanged(found)
	case errors.Is(err, fs.ErrNotExist):
		condition.IfNotExist = true
	case !Permanent(err): // an account that may write but not read has no version to go by
		return err
	}
	if err := file.Confirm(ctx); err != nil {
		return err
	}
	err = b.upload(ctx, name, file, condition)
	// S3 answers 404 if the version has been deleted.
	if errors.Is(err, ErrExists) || found != nil && b.status(err) == http.StatusNotFound {
		return errChanged
	}
	return err
}

// ifUnchanged puts the condition in each service's own terms, since gocloud has none for it.
func ifUnchanged(found *blob.Attributes) func(as func(any) bool) error {
	return func(as func(any) bool) error {
		var (
			toS3    *transfermanager.UploadObjectInput
			toAzure *azblob.UploadStreamOptions
			toGCS   **gcs.ObjectHandle
			inGCS   gcs.ObjectAttrs
		)
		switch {
		case as(&toS3):
			toS3.IfMatch = &found.ETag
		case as(&toAzure):
			toAzure.AccessConditions = &azure.AccessConditions{
				ModifiedAccessConditions: &azure.ModifiedAccessConditions{IfMatch: new(azcore.ETag(found.ETag))},
			}
		case as(&toGCS) && found.As(&inGCS):
			*toGCS = (*toGCS).If(gcs.Conditions{GenerationMatch: inGCS.Generation})
		default:
			return errors.New("this kind of bucket has no conditional write")
		}
		return nil
	}
}
